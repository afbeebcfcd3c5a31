"""Finding pages that repeat another."""
