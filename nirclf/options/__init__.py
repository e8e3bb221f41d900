"""Every option, declared once. Standard library only, so that --help stays quick."""
