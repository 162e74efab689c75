"""Lecture mode: scenes, their library and files, and the presentation of any topic's view."""
