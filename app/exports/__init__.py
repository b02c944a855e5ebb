"""CSV, Atom and C output. Each format escapes drive names, which are untrusted text."""
