"""What is read and written: sessions, saved experiments, lessons and exports."""
