"""Every option, declared once. Importing it loads no numerical library, so --help stays quick."""
