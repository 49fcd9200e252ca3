"""Rules on boards of single bits give what they give on boards of integers, though they take a word at a time."""
import taichi as ti

ti.init(arch=ti.cpu)
ROWS, COLUMNS = 12, 96


def bits(is_sparse):
    board = ti.field(ti.types.quant.int(1, False))
    top = (ti.root.pointer if is_sparse else ti.root.dense)(ti.ij, (3, 1))
    top.dense(ti.ij, (ROWS // 3, COLUMNS // 32)).quant_array(ti.j, 32, max_num_bits=32).place(board)
    return board


@ti.kernel
def sow(board: ti.template()):
    for i, j in ti.ndrange(ROWS, COLUMNS):
        board[i, j] = (i * i * 7 + j * j * 3 + i * j) % 11 < 4


@ti.kernel
def life(old: ti.template(), new: ti.template()):
    ti.loop_config(bit_vectorize=True)
    for i, j in old:
        around = -ti.i32(old[i, j])
        for di, dj in ti.static(ti.ndrange((-1, 2), (-1, 2))):
            around += ti.i32(old[(i + di) % ROWS, (j + dj) % COLUMNS])
        if old[i, j] == 1:
            new[i, j] = around == 2 or around == 3
        elif around == 3:
            new[i, j] = 1
        else:
            new[i, j] = 0


@ti.kernel
def erode(board: ti.template(), by: ti.template(), is_on: ti.u1):
    for i, j in board:
        if is_on & (by[i, j] == 0):
            board[i, j] = 0
        board[i, j] = board[i, j] ^ by[i, (j + 40) % COLUMNS]


@ti.kernel
def smear(board: ti.template()):
    """Each cell sees what the one before it wrote."""
    for j in range(32, COLUMNS):
        board[3, j] = board[3, j - 1] ^ board[4, j]


def run(one, other):
    sow(one)
    for _ in range(3):
        life(one, other)
        life(other, one)
    erode(one, other, True)
    erode(other, one, False)
    smear(one)
    return one.to_numpy().tolist(), other.to_numpy().tolist()


expected = run(*[ti.field(ti.u32, (ROWS, COLUMNS)) for _ in range(2)])
print([sum(map(sum, board)) for board in expected])
print([run(bits(is_sparse), bits(is_sparse)) == expected for is_sparse in (False, True)])
