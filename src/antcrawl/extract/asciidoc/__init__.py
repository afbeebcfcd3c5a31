"""AsciiDoc, as Asciidoctor and Antora read it. No parser for Python gives positions, so this is a scanner."""
