"""Searching an archive: two-minute windows in LanceDB, ranked by words, by meaning and by a preferred criterion."""
