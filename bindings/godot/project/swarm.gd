# Moves a swarm with a kernel in every frame, and reloads the kernel when its file is edited.
extends Node

const DT = 1.0 / 64

export(String, FILE, "*.py") var kernel_path = "res://swarm.py"

var engine = preload("res://fajin_engine.gdns").new()
var source = ""
var load_error = {}
# The positions and the velocities. Only this Array holds them, so Godot has no reason to copy them.
var insects = [PoolVector3Array(), PoolVector3Array()]
var bounces = 0


func _process(_delta):
	reload_if_edited()
	bounces = engine.run("fly", insects, DT)


func reload_if_edited():
	var file = File.new()
	var text = file.get_as_text() if file.open(kernel_path, File.READ) == OK else ""
	# An editor empties a file as it starts to save, which is no edit to report.
	if text != "" and text != source:
		source = text
		engine.load_source(kernel_path, source)
		load_error = engine.get_error()
