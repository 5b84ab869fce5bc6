"""Configurations, models and processors. They are copied beside each checkpoint, so they import only each other."""
