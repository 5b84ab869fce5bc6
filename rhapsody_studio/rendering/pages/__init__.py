"""The one front end: an episode's report and the studio's review of it, the index, and the frame of all pages."""

from rhapsody_studio.rendering.pages.index import IndexEntry, index_page, way_to_index
from rhapsody_studio.rendering.pages.review import ReportFiles, episode_report, review_page

__all__ = ["IndexEntry", "ReportFiles", "episode_report", "index_page", "review_page", "way_to_index"]
