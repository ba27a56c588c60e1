"""Checking whole documents."""

from symreg.documents import Report
from symreg.documents.checking import check_file, check_source
from symreg.documents.loading import SUFFIXES, find_documents

__all__ = ["SUFFIXES", "Report", "check_file", "check_source", "find_documents"]
