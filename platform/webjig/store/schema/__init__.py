"""The tables. Migrations create and change them."""
