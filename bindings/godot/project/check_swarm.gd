# Edits the swarm's kernel file while it flies, and checks each frame against plain GDScript.
extends Node

const INSECTS = 10000
const GOOD_EDIT_FRAME = 20
const BROKEN_EDIT_FRAME = 40
const FRAMES = 60

var frame = 0
var gravity = 10
var positions = []
var velocities = []
var bounces = 0

onready var swarm = $Swarm


func _ready():
	for n in INSECTS:
		positions.append(Vector3(n % 317, n % 101 / 16.0, n % 13))
		velocities.append(Vector3(n % 7 - 3, n % 5 - 2, n % 11 - 5))
	swarm.insects = [PoolVector3Array(positions), PoolVector3Array(velocities)]
	write_kernel("GRAVITY = 10")


# A parent runs before its child, so this checks the last frame and prepares the next.
func _process(_delta):
	var fault = find_fault()
	if fault:
		printerr("After %d frames, %s." % [frame, fault])
		get_tree().quit(1)
	elif frame == FRAMES:
		print("After %d frames and two edits, %d insects and %d bounces agree with GDScript." % [frame, INSECTS, bounces])
		get_tree().quit(0)
	elif frame == GOOD_EDIT_FRAME:
		gravity = 24
		write_kernel("GRAVITY = 24")
	elif frame == BROKEN_EDIT_FRAME:
		print("The next error is meant: the kernel file is being broken.")
		write_kernel("GRAVITY = = 1")
	fly_in_gdscript()
	frame += 1


func find_fault():
	# Every product is by a power of two, so the bits agree whether or not multiplications and additions are fused.
	if Array(swarm.insects[0]) != positions or Array(swarm.insects[1]) != velocities:
		return "the insects are not where GDScript puts them"
	if swarm.bounces != bounces:
		return "the kernel has counted %s bounces, and GDScript %d" % [swarm.bounces, bounces]
	var error = swarm.load_error
	var expected = ["SyntaxError", swarm.kernel_path, 3] if frame > BROKEN_EDIT_FRAME else [null, null, null]
	if [error.get("class"), error.get("file"), error.get("line")] != expected:
		return "the load error is %s" % error
	return null


func fly_in_gdscript():
	for i in INSECTS:
		velocities[i].y -= gravity * swarm.DT
		positions[i] += velocities[i] * swarm.DT
		if positions[i].y < 0:
			positions[i].y *= -1
			velocities[i].y *= -0.5
			bounces += 1


func write_kernel(gravity_line):
	var file = File.new()
	file.open("res://swarm.py", File.READ)
	var source = file.get_as_text().replace("GRAVITY = 10", gravity_line)
	file.open(swarm.kernel_path, File.WRITE)
	file.store_string(source)
	file.close()
