"""Reading PDF, DOCX, XLSX and CSV files. The libraries are imported when a file needs them."""
