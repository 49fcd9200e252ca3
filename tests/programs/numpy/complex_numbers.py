import numpy as np

z = np.array([[1 + 2j, -3.5j], [4, 0.25 - 1j]])
print(z, repr(z.astype(np.complex64)), z[0, 0], repr(z[1, 1]), z.tolist(), z.strides, sep="\n")
print(z * z.T, z / (1 - 1j), z**2, z @ z, abs(z), z.conj() == z, np.angle(z, True), sep="\n")
print(z.sum(0), z.mean(), z.prod(), np.cumsum(z), z.std(), np.linalg.norm(z), np.linalg.solve(z, [1, 3 + 1j]))
print(np.exp(1j * np.pi * np.arange(3) / 4), np.sqrt(np.array([-4 + 0j, 3 - 4j])), np.log(z[0]), np.sin(z[1]))
print((np.ones(1, np.float32) * 1j).dtype, (np.ones(1, np.int8) * 1j).dtype, (np.complex64(1) * np.ones(1)).dtype)

z.imag[0] = 9
z.real *= 2
z[z.real > 5] = 1j
z[:, 0] += [1, 2j]
print(z, z[[1, 0], 1], np.where(z.imag > 2, z, 0), np.concatenate([z[0], [7]]), np.arange(4.0).view(complex))

for mistake in lambda: np.zeros(1).fill(1j), lambda: z // 2, lambda: np.add(z, 1, out=np.zeros((2, 2))):
    try:
        mistake()
    except TypeError:
        print("refused")
