"""Standing fixtures for a course. `outsider` and `ada`, who are in no course, come from the suite's."""

import pytest

from tests.support.courses import Course, new_account


@pytest.fixture
def instructor(app):
    return new_account(app, "Grace Hopper", may_create=True)


@pytest.fixture
def course(instructor):
    return Course(instructor)


@pytest.fixture
def member(course):
    return course.join("Alan")


@pytest.fixture
def removed_member(course):
    return course.remove(course.join("Mallory"))


@pytest.fixture
def other_instructor(other_course):
    return other_course.instructor


@pytest.fixture
def other_course(app):
    return Course(new_account(app, "Edsger Dijkstra", may_create=True), "Algorithms")
