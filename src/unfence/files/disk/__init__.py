"""Changes on disk: written all or none, one apply at a time, and undone."""
