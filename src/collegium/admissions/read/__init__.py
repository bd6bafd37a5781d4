"""Lists, tables of courses, histories and saved fits, as checked arrays with their labels."""
