"""Rebuilds every fitted weight that the package ships."""
