// Klein's Model I of the United States between the wars.

var C (long_name='Consumption') I (long_name='Net investment') Wp (long_name='Private wages')
    P (long_name='Profits') W (long_name='All wages') X (long_name='Private product')
    K (long_name='Capital');
varexo e_c (long_name='Consumption') e_i (long_name='Investment') e_w (long_name='Wage');
// Government purchases, business taxes, government wages, and years since 1931.
varexo_det G T Wg A;
parameters a0 a1 a2 a3 b0 b1 b2 b3 c0 c1 c2 c3;

model(linear);
  C  = a0 + a1*P + a2*P(-1) + a3*W + e_c;
  I  = b0 + b1*P + b2*P(-1) + b3*K(-1) + e_i;
  Wp = c0 + c1*X + c2*X(-1) + c3*A + e_w;
  P  = X - T - Wp;
  W  = Wp + Wg;
  X  = C + I + G;
  K  = K(-1) + I;
end;

// Round numbers, to start the search and to give the sliders something to move.
a0 = 16;   a1 = 0.1;  a2 = 0.2;   a3 = 0.8;
b0 = 20;   b1 = 0.1;  b2 = 0.6;   b3 = -0.15;
c0 = 1.5;  c1 = 0.4;  c2 = 0.15;  c3 = 0.1;

shocks;
  var e_c; stderr 1;
  var e_i; stderr 1;
  var e_w; stderr 1;
end;

estimated_params;
  a0; a1; a2; a3; b0; b1; b2; b3; c0; c1; c2; c3;
  stderr e_c; stderr e_i; stderr e_w;
  corr e_c, e_i; corr e_c, e_w; corr e_i, e_w;
end;
