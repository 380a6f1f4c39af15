"""Whether errors come as promised: tests that allow for the teacher, and breakdowns of the errors."""
