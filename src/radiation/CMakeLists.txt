ricci_layer(radiation)
