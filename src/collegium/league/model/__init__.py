"""The model of a league table.

Institution i in year t has the value η_it = μ_t + x·β + u_it, which a likelihood turns into
results. Its effect u is what is ranked.

    One year:       u_i ~ Normal(0, σ)
    Several years:  u_it = a_it + e_it, where e_it ~ Normal(0, ω) lasts one year, and a_it ~
                    Normal(0, σ) has the correlation exp(−δ² Δt) with itself Δt years on
    Independent:    η_i has a flat prior of its own

    μ_t, β ~ Normal(0, 2.5)      σ ~ HalfNormal(1)      ω, δ ~ HalfNormal(0.5)

That is the normal model. The pooled one starts from it, and then learns the shape of the last
year's u: its skew and humps, a tail of outliers, and how it follows size.

Given these shared parameters, institutions are independent and each is integrated on a grid.
Earlier years reach the next through the mean and variance of a_it (assumed-density filtering).

Ranks are summarised by their posterior distribution, and ordered by its mean (Laird and Louis 1989,
"Empirical Bayes ranking methods"; Goldstein and Spiegelhalter 1996, "League tables and their
limitations"). Levels follow the cumulative logit of McCullagh (1980), and the funnel is that of
Spiegelhalter (2005, "Funnel plots for comparing institutional performance").

`hierarchy` has these equations and `likelihoods` the results. `quadrature` integrates over u,
`nodes` over the shared parameters, and `ranks` over the other institutions. `population` has the
learnt shape, which `shaping` fits. `gaps` and `composite` are for those kinds of table.
"""
