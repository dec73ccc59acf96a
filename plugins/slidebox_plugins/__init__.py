"""The built-in components. They register through entry points, as any plugin does."""
