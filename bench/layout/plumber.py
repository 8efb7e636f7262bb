"""Prints, as JSON, the rows that pdfplumber finds in the ruled tables of each page of a PDF."""

import json
import sys

import pdfplumber

with pdfplumber.open(sys.argv[1]) as pdf:
    pages = []
    for page in pdf.pages:
        pages.append([[cell or "" for cell in row] for table in page.extract_tables() for row in table])
        page.close()
json.dump(pages, sys.stdout)
