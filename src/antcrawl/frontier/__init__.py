"""Who may go next. Time is an argument."""
