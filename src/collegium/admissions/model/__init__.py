"""Who gets in.

The match (`acceptance`) is deferred acceptance: Gale and Shapley (1962), with ties for the last
seat as in Biró and Kiselgof (2015), "College admissions with stable score-limits". `stability`
checks its result, and `lottery` repeats it.

The allocation (`allocation`, `flows`) is a flow of least cost: Kwanashie, Irving, Manlove and Sng
(2015), "Profile-based optimal matchings in the student/project allocation problem".

The forecast (`forecast`) has three regressions on a course's history (`features`): whether it
fills, where its cut-off then lies, and how widely. Each has random effects of the year and the
group (`regression`), and they are fitted as in Rigby and Stasinopoulos (2005), "Generalized
additive models for location, scale and shape". An applicant gets the first choice whose cut-off
they clear (Azevedo and Leshno 2016), so `chances` follow from joint `draws` of the cut-offs.
"""
