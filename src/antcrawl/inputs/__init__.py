"""What users hand us: targets, seed lists, cookie files and weights."""
