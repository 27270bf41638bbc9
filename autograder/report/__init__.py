"""Write grades down: results.json, spreadsheets and pages."""
