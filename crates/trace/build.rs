fn main() {
    clstub_layer::link("clstub_trace");
}
