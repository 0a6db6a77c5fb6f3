"""From raw posts to a frozen release: tables, cohorts, de-identification, rounds and agreement."""
