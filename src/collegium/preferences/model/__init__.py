"""Three models of a list π of t out of n items, given its length.

`mixture` describes applicants, by a Dirichlet process mixture of generalized Mallows models
(Fligner and Verducci 1986; Meilă and Chen 2010, "Dirichlet process mixtures of generalized Mallows
models"). In a cluster with the centre σ, where s_j counts unlisted items that σ puts before π_j,

    P(π | σ, θ) = ∏_j exp(−θ_j s_j) / ψ_j

`context` predicts them. It extends the model of Plackett (1975) and Luce (1959) by hidden units h,
which see the applicant and the choices so far:

    P(next = k) ∝ exp(output_k · h + strength_k)    over the items k not yet listed

`ranking` puts the items in one order. It is that model with no h, and with pooled strengths.
"""
