"""Rewrites the files that come from the declared settings. Tests fail when one is out of date."""

import cli_reference
import typed_keywords

if __name__ == "__main__":
    cli_reference.PAGE.write_text(cli_reference.render(), encoding="utf-8")
    typed_keywords.FILE.write_text(typed_keywords.render(), encoding="utf-8")
