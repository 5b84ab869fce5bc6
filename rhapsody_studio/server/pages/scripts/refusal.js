// This page does nothing.
