"""Sites whose generator is not known: how one is inferred from its links, and the rules that it then follows."""
