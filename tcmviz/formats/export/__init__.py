"""What goes out and needs no window: tables, recipes and animations."""
