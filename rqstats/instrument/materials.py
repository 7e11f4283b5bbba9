"""The band positions of standard materials, in cm-1.

Silicon's is by Itoh and Shirono (doi:10.1002/jrs.6003). The others are those of ASTM E1840, as two
independent public programs quote them; the standard itself was not consulted.
"""

# fmt: off
POSITIONS: dict[str, tuple[float, ...]] = {
    "polystyrene": (620.9, 795.8, 1001.4, 1031.8, 1155.3, 1450.5,
                    1583.1, 1602.3, 2852.4, 2904.5, 3054.3),
    "paracetamol": (329.2, 390.9, 465.1, 504.0, 651.6, 710.8, 797.2, 834.5,
                    857.9, 968.7, 1105.5, 1168.5, 1236.8, 1278.5, 1323.9,
                    1371.5, 1515.1, 1561.6, 1648.4),
    "cyclohexane": (384.1, 426.3, 801.3, 1028.3, 1157.6, 1266.4, 1444.4,
                    2664.4, 2852.9, 2923.8, 2938.3),
    "naphthalene": (513.8, 763.8, 1021.6, 1147.2, 1382.2, 1464.5, 1576.6, 3056.4),
    "sulfur": (50.0, 85.1, 153.8, 219.1, 473.2),
    "silicon": (520.45,),
}
# fmt: on
