"""The search for certificates. None of it is trusted: the kernel checks what it finds."""
