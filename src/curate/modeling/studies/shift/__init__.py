"""De Choudhury et al. (2016): shifts from mental-health communities to a crisis community."""
