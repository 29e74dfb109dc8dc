ricci_layer(schedule ricci_passes)
