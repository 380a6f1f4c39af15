"""Whether errors come as promised: tests that hold under any teacher, and breakdowns of the errors."""
