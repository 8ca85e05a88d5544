"""The class view: what a course's learners are stuck on, with nobody's words."""

from meno.courses.insights.view import Insights

__all__ = ["Insights"]
