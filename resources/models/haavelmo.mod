// Haavelmo's multiplier-accelerator model, with government purchases added as in Sims's Nobel lecture.

var C (long_name='Consumption') I (long_name='Investment') G (long_name='Government purchases')
    Y (long_name='Output');
varexo e_c (long_name='Consumption') e_i (long_name='Investment') e_g (long_name='Government purchases');
parameters alpha beta theta0 theta1 gamma0 gamma1;

model(linear);
  C = beta + alpha*Y + e_c;
  I = theta0 + theta1*(C - C(-1)) + e_i;
  G = gamma0 + gamma1*G(-1) + e_g;
  Y = C + I + G;
end;

// Round numbers, to start the search and to give the sliders something to move.
alpha = 0.5;  beta = 200;
theta0 = 70;  theta1 = 0.1;
gamma0 = 20;  gamma1 = 0.9;

shocks;
  var e_c; stderr 10;
  var e_i; stderr 30;
  var e_g; stderr 10;
end;

varobs C I G Y;

// With no priors: flat, and flat in the log for a standard deviation.
estimated_params;
  alpha; beta; theta0; theta1; gamma0; gamma1;
  stderr e_c; stderr e_i; stderr e_g;
end;
