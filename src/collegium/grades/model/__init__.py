"""The model of one student's marks in a set of papers.

Each paper has a normal score, which its cutpoints turn into a mark:

    z_i = λ_i θ + s √(1 − λ_i²) ε_i

θ is ability, and θ and ε are standard normal in the population. λ_i is the paper's loading, so two
papers correlate at λ_i λ_j: that is ρ, where all are alike. Papers of one subject may share part of
ε. A share δ of θ's variance drifts: it is drawn afresh between the marks earned and those to come.
The student's own spread s scales that part and the noise. It is 1, unless a prior stands in for
some paper's past results. Then log s is normal, θ has a heavy tail, and marks update both.

This is Spearman's (1904) one-factor model, inside a Gaussian copula (Song 2000, "Multivariate
dispersion models generated from Gaussian copula").

`factor_model` has the equation, `marginals` the cutpoints, and `evidence` what marks say of θ.
`classes` and `evaluation` turn marks into a class. Its chances come from `automaton` and `exact`
where the rules allow, and otherwise from scrambled Sobol points (Owen 1995). `scoring` fits the
papers, with `shapes`, `abilities` and the linear mixed model (Laird and Ware 1982) in `pooling`.
"""
