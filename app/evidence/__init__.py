"""The inputs of an assessment: drive counts by claim, quirk tables, and their credits."""
