"""The untrusted side: a submission is loaded here, and answers the judge's requests."""
