"""Roy et al. (2020), SAIPH: the days before a post that expresses suicidal thoughts."""
