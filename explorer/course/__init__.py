"""The course: lessons, exercises, the glossary and printable sheets, built as view elements."""
