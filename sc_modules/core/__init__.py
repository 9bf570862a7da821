"""Grouping, voting, stopping and reporting, as functions of plain records."""
