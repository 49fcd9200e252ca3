# Tests FajinEngine. Run it with `godot3-server --script test_engine.gd`. The errors that it logs are meant.
extends SceneTree

const FajinEngine = preload("res://fajin_engine.gdns")
const SOURCE = """import taichi as ti
@ti.kernel
def double(numbers: ti.types.ndarray()):
    for i in ti.grouped(numbers):
        numbers[i] += numbers[i]
@ti.kernel
def total(numbers: ti.types.ndarray(ti.f32, 1)) -> ti.f32:
    sum = 0.0
    for i in numbers:
        sum += numbers[i]
    return sum
@ti.kernel
def ends(a: ti.math.vec2, b: ti.math.vec3, c: ti.math.vec4) -> ti.math.vec3:
    return ti.math.vec3(a.y, b.z, c.w)
def echo(*values): return values
def count_to(end): return list(range(end))
def nothing(): pass
def huge(): return 1, 2**63
def name(): return "發勁"
"""

var engine
var failures = 0


func _init():
	var tests = 0
	for method in get_method_list():
		if method.name.begins_with("test_"):
			engine = FajinEngine.new()
			expect(engine.load_source("res://tests.py", SOURCE), true)
			call(method.name)
			tests += 1
	engine = null
	print("%d tests ran, with %d failures." % [tests, failures])
	quit(1 if failures else 0)


# As text, so that 1 and 1.0 differ, and values of different types can be compared.
func expect(found, expected):
	if var2str(found) != var2str(expected):
		failures += 1
		printerr("FAILED: expected %s, found %s" % [var2str(expected), var2str(found)])


func expect_error(result, part_of_message):
	var message = engine.get_error().get("message", "no error")
	expect([result, part_of_message if part_of_message in message else message], [null, part_of_message])


func test_numbers_and_vectors_go_in_and_results_come_out():
	expect(engine.run("echo", true, 1 << 40, 2.5), [true, 1 << 40, 2.5])
	expect(engine.run("echo", -1), -1)
	expect(engine.run("ends", Vector2(1, 2), Vector3(3, 4, 5), Color(6, 7, 8, 9)), [2.0, 5.0, 9.0])
	expect(engine.run("name"), "發勁")
	expect([engine.run("nothing"), engine.get_error()], [null, {}])


func test_each_type_of_pool_array_is_written_in_its_array():
	for pair in [
		[PoolByteArray([1, 100]), PoolByteArray([2, 200])],
		[PoolIntArray([1, -70000]), PoolIntArray([2, -140000])],
		[PoolRealArray([0.25, 3]), PoolRealArray([0.5, 6])],
		[PoolVector2Array([Vector2(1, 2), Vector2(3, 4)]), PoolVector2Array([Vector2(2, 4), Vector2(6, 8)])],
		[PoolVector3Array([Vector3.UP, Vector3(1, 2, 3)]), PoolVector3Array([2 * Vector3.UP, Vector3(2, 4, 6)])],
		[PoolColorArray([Color(1, 2, 3, 4)]), PoolColorArray([Color(2, 4, 6, 8)])],
		[PoolRealArray(), PoolRealArray()],
	]:
		var pools = [pair[0]]
		engine.run("double", pools)
		expect([pools[0], engine.get_error()], [pair[1], {}])


func test_a_bare_pool_array_is_only_read():
	var numbers = PoolRealArray([1, 2])
	expect(engine.run("total", numbers), 3.0)
	expect_error(engine.run("double", numbers), "read-only")
	expect(numbers, PoolRealArray([1, 2]))


func test_only_a_pool_array_with_a_second_owner_is_copied():
	var bytes = 1 << 22
	var pools = [PoolRealArray(Array(range(bytes / 4)))]
	var peak = Performance.get_monitor(Performance.MEMORY_DYNAMIC_MAX)
	engine.run("double", pools)
	var second_owner = pools[0]
	engine.run("total", second_owner)
	expect(Performance.get_monitor(Performance.MEMORY_DYNAMIC_MAX), peak)

	engine.run("double", pools)
	expect(Performance.get_monitor(Performance.MEMORY_DYNAMIC_MAX) > peak + bytes / 2, true)
	expect([second_owner[1], pools[0][1]], [2.0, 4.0])


func test_a_refused_call_gives_its_pool_arrays_back_unlocked():
	var pools = [PoolIntArray([1])]
	expect_error(engine.run("echo", pools, "text"), "argument 2 of the kernel must be a bool")
	expect_error(engine.run("echo", pools, pools), "be passed once")
	expect_error(engine.run("total", pools), "f32")
	var numbers = pools.pop_back()
	numbers.append(2)
	expect(numbers, PoolIntArray([1, 2]))


func test_what_cannot_be_passed_is_an_error():
	expect_error(engine.run(), "takes a kernel's name")
	expect_error(engine.run("absent"), "nothing named `absent`")
	expect_error(engine.run("echo", [1]), "is in an Array")
	expect_error(engine.run("echo", PoolStringArray()), "must be a bool")
	expect_error(engine.run("huge"), "too large")
	expect([engine.load_source("res://tests.py"), engine.get_error().get("class")], [false, "TypeError"])


func test_the_limits_on_arguments_and_results():
	expect(engine.callv("run", ["echo"] + range(64)), range(64))
	expect_error(engine.callv("run", ["echo"] + range(65)), "argument 65")
	expect_error(engine.callv("run", ["echo"] + range(63) + [[PoolIntArray(), PoolIntArray()]]), "argument 65")
	expect(engine.run("count_to", 256), range(256))
	expect_error(engine.run("count_to", 257), "too many results")


func test_an_error_has_its_place_and_lasts_until_the_next_call():
	engine.run("count_to", 0.5)
	var error = engine.get_error()
	engine.run("nothing")
	expect([error.get("class"), error.get("file"), error.get("line")], ["TypeError", "res://tests.py", 16])
	expect(engine.get_error(), {})


# Godot's output cannot be read from here, so whoever runs this looks for the lines.
func test_printing():
	var source = "import sys\nprint('one', end=' ')\nprint('parrot\\ntwo parrots')\nprint('ill parrot', file=sys.stderr)"
	engine = FajinEngine.new()
	source += "\nprint('.' * 2**20 + 'long parrot', end='')"
	expect(engine.load_source("res://talk.py", source + "\nprint('last parrot', end='')"), true)
