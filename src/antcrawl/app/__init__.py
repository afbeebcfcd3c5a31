"""Plans a run and assembles it. The only package that knows every part."""
