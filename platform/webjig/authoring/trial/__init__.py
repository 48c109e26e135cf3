"""Running a template on one page: `template try`, and samples as tests."""
