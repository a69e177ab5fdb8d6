"""Write seabirds.csv: made-up sightings round an imaginary atoll in the open Pacific."""

from pathlib import Path

import numpy as np

CENTRE = (-12.0, -128.0)
KM_PER_DEGREE = 111.2


def main() -> None:
    rng = np.random.default_rng(7)

    def arc(n: int, centre: complex, radius: float, degrees: tuple[int, int]) -> np.ndarray:
        angles = np.radians(np.linspace(*degrees, n))
        return centre + radius * np.exp(1j * angles) + flock(n, 0, 0.55)

    def flock(n: int, centre: complex, spread: float) -> np.ndarray:
        return centre + rng.normal(0, spread, n) + 1j * rng.normal(0, spread, n)

    # Kilometres east and north of the centre, as complex numbers.
    places = np.concatenate(
        [
            arc(380, -12 + 2j, 10, (0, 360)),  # the reef
            flock(110, -12 + 2j, 1.5),  # the lagoon
            arc(210, 10 + 4j, 8, (-10, 180)),  # two currents
            arc(210, 18 + 1j, 8, (170, 360)) - 2j,
            flock(70, 3 - 12j, 1.2),  # a fishing boat
            rng.uniform(-27, 30, 90) + 1j * rng.uniform(-18, 18, 90),  # stray birds
        ]
    )
    places = rng.permutation(places)
    latitudes = CENTRE[0] + places.imag / KM_PER_DEGREE
    longitudes = CENTRE[1] + places.real / (KM_PER_DEGREE * np.cos(np.radians(CENTRE[0])))
    times = np.datetime64("2024-05-01T06:00") + np.sort(rng.integers(0, 12 * 60, len(places)))
    species = rng.choice(["tern", "booby", "frigatebird"], len(places), p=[0.5, 0.3, 0.2])
    birds = rng.geometric(0.4, len(places))

    rows = zip(times, species, birds, latitudes, longitudes, strict=True)
    lines = ["time,species,birds,latitude,longitude"]
    lines += ["{},{},{},{:.4f},{:.4f}".format(*row) for row in rows]
    Path(__file__).with_name("seabirds.csv").write_text("\n".join(lines) + "\n", newline="")


if __name__ == "__main__":
    main()
